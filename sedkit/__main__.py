from sedkit.cli import main

raise SystemExit(main())
