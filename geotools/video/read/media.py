"""The images and videos that a JSON file lists, and the samples that they make up."""

from array import array

import numpy as np

from geotools.core.errors import InputError, listing
from geotools.video.keys import without_folders
from geotools.video.read.collector import Collector
from geotools.video.read.exports import USUAL_THRESHOLD
from geotools.video.read.fields import sample_of


class Media:
    """Keeps track of which files were processed, for formats that list every one."""

    def __init__(self, collector: Collector, name: str) -> None:
        self._collector, self._name = collector, name
        self._files = array("q")
        self._processed: set[str] = set()
        self._failed: set[str] = set()
        collector.threshold, collector.lists_empty = USUAL_THRESHOLD, True

    def enter(self, file: str, moving: bool, failed: bool = False) -> tuple[str, str]:
        """Return a file's video and clip."""
        video, clip = sample_of(file, moving, self._collector.options.sample)
        self._collector.video(video)
        if failed:
            self._failed.add(video)
            self._collector.skip("file not processed")
        else:
            self._processed.add(video)
            self._files.append(hash((video, clip)))
        return video, clip

    def close(self, program: str) -> None:
        if not (self._processed or self._failed):
            raise InputError(
                f"{self._name} lists no image or video in the way that {program} does. Check the "
                "file, and any --format."
            )
        files = np.sort(self._files)
        if repeats := np.count_nonzero(files[1:] == files[:-1]):
            raise InputError(
                f"{self._name} lists a file more than once ({repeats:,} repeats), so its animals "
                "would be counted twice. Keep one entry for each file."
            )
        self._collector.failed |= self._failed - self._processed
        if partly := sorted(self._failed & self._processed):
            message = (
                f"Some files of {listing(without_folders(partly).values(), 5)} were not processed, "
                "so MaxN there is a lower bound. Run the detector on them again."
            )
            self._collector.warn("partly_failed", message)
