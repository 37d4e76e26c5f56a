from qagn.cli.main import main

main()
