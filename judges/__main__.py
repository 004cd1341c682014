from judges.cli.main import main

main()
