from dockline.cli import main

main()
