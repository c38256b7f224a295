"""Run the command line as `python -m cuivre`."""

from cuivre.cli import main

if __name__ == "__main__":
    main()
