from cogward_cli.main import main

main()
