from jounce.cli.main import main

main()
