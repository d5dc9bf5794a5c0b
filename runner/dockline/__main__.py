import gc


def main() -> None:
    # Imports, cases and traces make many small objects and few cycles, which the default rate would scan over and over.
    gc.set_threshold(100_000)
    from dockline import cli

    try:
        cli.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
