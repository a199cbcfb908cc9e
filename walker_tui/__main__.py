import sys

from walker_tui.cli import main

sys.exit(main())
