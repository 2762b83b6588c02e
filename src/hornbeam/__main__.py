from hornbeam.cli import main

if __name__ == "__main__":  # The workers of a local cluster import this module again.
    main()
