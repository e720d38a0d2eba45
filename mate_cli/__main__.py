"""`python -m mate_cli`, which is the same as `mate`."""

from mate_cli.main import main

if __name__ == "__main__":
    main()
