"""The bundled language packs and sample corpus: data only."""
