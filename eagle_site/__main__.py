from eagle_site.cli import main

main()
