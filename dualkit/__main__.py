from dualkit.cli import main

main()
