from telescope.cli.app import main

main()
