"""Types of the extension module: one file here for each file of bindings."""

from ._discover import *
from ._em import *
from ._mdl import *
from ._motif import *
from ._peaks import *
from ._profile import *
from ._pseudocount import *
from ._runtime import *
from ._scan import *
from ._sequences import *

__version__: str
