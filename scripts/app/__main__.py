from simjury.cli import main

main()
