"""`python -m celltransfer`."""

from celltransfer.cli import main

raise SystemExit(main())
