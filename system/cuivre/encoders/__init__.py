"""Load pretrained transformers with torch, and run them without it."""
