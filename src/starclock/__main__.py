from starclock.cli import main

raise SystemExit(main())
