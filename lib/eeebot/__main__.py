from eeebot.cli.start import main

main()
