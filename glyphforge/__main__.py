from glyphforge.cli import main

main()
