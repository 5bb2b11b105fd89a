from basketry.cli import main

main()
