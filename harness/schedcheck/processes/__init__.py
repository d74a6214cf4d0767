"""Child processes and private folders that do not outlive the run, however it ends."""

from schedcheck.processes.child import Child
from schedcheck.processes.leftovers import at_death, private_folder
from schedcheck.processes.ports import reserved_port

__all__ = ["Child", "at_death", "private_folder", "reserved_port"]
