"""The classes of perf's own binding. A script changes only its import:

    from ringtap import perf

docs/binding.md lists what differs.
"""

from ._constants import *  # noqa: F403 - they are all for scripts.
from ._events import evsel as evsel
from ._events import tracepoint as tracepoint
from ._lists import evlist as evlist
from ._maps import cpu_map as cpu_map
from ._maps import thread_map as thread_map
from ._records import comm_event as comm_event
from ._records import lost_event as lost_event
from ._records import mmap_event as mmap_event
from ._records import read_event as read_event
from ._records import sample_event as sample_event
from ._records import switch_event as switch_event
from ._records import task_event as task_event
from ._records import throttle_event as throttle_event
