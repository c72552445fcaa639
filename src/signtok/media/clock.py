"""One monotonic clock for a video's packets, whatever their own timestamps do."""

import math

import av
from av.format import Flags

from signtok.media.container import format_of

MAX_JUMP_BACK = 0.1  # Seconds, as is the next. A larger jump is where two recordings were joined.
MAX_JUMP_FORWARD = 10.0


class Clock:
    """With a `rate`, or without timestamps, packets are counted. `offset` is a `Keyframe`'s."""

    def __init__(self, stream: av.VideoStream, rate: float | None, offset: int = 0) -> None:
        flags = Flags(stream.container.format.flags)
        self.counts = bool(rate or Flags.no_timestamps in flags)
        # These store when a frame is decoded, and not when it is shown.
        self.by_decoding = self.counts or format_of(stream) in ("avi", "asf")
        raw_rate = rate or stream.guessed_rate or 25
        self.tick = float(1 / raw_rate if self.counts else stream.time_base or 1)  # Seconds.
        self.offset = offset  # In ticks, as are the next two.
        self.end = -math.inf  # Of the pictures so far.
        self._next_dts: int | None = None
        # Elsewhere, a gap is a picture that is held.
        self._max_jump = MAX_JUMP_FORWARD if Flags.ts_discont in flags else math.inf

    def stamp(self, packet: av.Packet) -> av.Packet:
        """Put the packet on this clock."""
        if not packet.size:
            return packet
        if self.counts:
            packet.dts, packet.duration = self.offset, 1
            self.end = self.offset = self.offset + (not packet.is_discard)
            return packet
        duration = packet.duration or 0
        if packet.dts is not None:
            self._bridge_jump(packet.dts, packet.dts if packet.pts is None else packet.pts)
            packet.dts += self.offset
            self._next_dts = packet.dts + duration
        if packet.pts is not None:
            packet.pts += self.offset
        shown = packet.dts if self.by_decoding or packet.pts is None else packet.pts
        if not packet.is_discard:
            self.end = self.end + duration if shown is None else max(self.end, shown + duration)
        return packet

    def _bridge_jump(self, dts: int, pts: int) -> None:
        if self._next_dts is None:
            return
        if not -MAX_JUMP_BACK < (dts + self.offset - self._next_dts) * self.tick < self._max_jump:
            self.offset = int(max(self._next_dts - dts, self.end - pts))
