"""`python -m tools.site` builds build/site.

With `--visit`, Chromium then opens and photographs each page.
"""

import argparse
import sys

from dualkit.errors import DualkitError
from dualkit.files import DATA
from tools.site.building import build
from tools.site.downloads import Hosting


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visit", action="store_true")
    parser.add_argument("--address", default="", help="where the site will be")
    parser.add_argument("--colab", default="", metavar="OWNER/NAME/blob/BRANCH")
    options = parser.parse_args()
    site = DATA.parent / "build" / "site"
    try:
        build(site, hosting=Hosting(options.address, options.colab))
    except DualkitError as error:
        sys.exit(str(error))
    print("The site is in build/site. Open its index.html.")
    if options.visit:
        from tools.site.visiting import faults_of

        if faults := faults_of(site, site.with_name("site-pictures")):
            sys.exit("\n".join(faults))
        print("No page has a fault. Their pictures are in build/site-pictures.")


main()
