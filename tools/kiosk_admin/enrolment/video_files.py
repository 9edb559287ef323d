"""Read frames from a video file, and tell one that lacks pictures from one that only looks odd."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from kiosk_admin.enrolment.pictures import DAMAGED, MAX_PIXELS, UnreadableFile, check_file

VIDEO_SUFFIXES = {".3gp", ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".mts", ".webm", ".wmv"}
MAX_SECONDS = 300
MAX_FRAMES = 240 * MAX_SECONDS
TOO_LONG = f"longer than {MAX_SECONDS} seconds; five seconds of each hand will do"

OPTIONS = {
    # FFmpeg goes by content, and would follow a playlist that is named like a video.
    "format_whitelist": "asf,avi,flv,h264,hevc,m4v,matroska,mjpeg,mov,mpeg,mpegts,mpegvideo",
    "max_pixels": str(MAX_PIXELS),
}


def sample_frames(path: Path, gap_seconds: float) -> Iterator[np.ndarray]:
    """Upright BGR frames, at least `gap_seconds` apart."""
    try:
        check_file(path)
        with av.open(path, options=OPTIONS) as video:
            if not (stream := video.streams.best("video")):
                raise UnreadableFile(path, "the file holds no pictures")
            assert isinstance(stream, av.VideoStream)
            rate = float(stream.guessed_rate or 30)
            start, due = None, 0.0
            for count, frame in enumerate(_decode(path, video, stream)):
                stamp = count / rate if frame.time is None else frame.time
                start = stamp if start is None else start
                if stamp - start > MAX_SECONDS or count > MAX_FRAMES:
                    raise UnreadableFile(path, TOO_LONG)
                if stamp - start >= due:
                    due = stamp - start + gap_seconds
                    image = frame.to_ndarray(format="bgr24")
                    yield np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))
    except av.DecoderNotFoundError as error:
        raise UnreadableFile(path, "an unknown kind of video; export it as MP4") from error
    except av.FFmpegError as error:
        reason = "no permission to read it" if isinstance(error, PermissionError) else DAMAGED
        raise UnreadableFile(path, reason) from error


def _decode(path: Path, video: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    """Every frame. The count in the header proves nothing, since a trimmed file keeps it."""
    if float((stream.duration or 0) * (stream.time_base or 0)) > MAX_SECONDS:
        raise UnreadableFile(path, TOO_LONG)
    begun, reached_seconds = False, 0.0
    for packet in video.demux():
        if packet.pts is not None or packet.dts is not None:
            ticks = max(packet.pts or 0, packet.dts or 0) + (packet.duration or 0)
            reached_seconds = max(reached_seconds, float(ticks * packet.time_base))
        if packet.stream is not stream:
            continue
        try:
            frames = stream.decode(packet)
        except av.InvalidDataError:
            if begun:
                raise
            continue  # a file cut between key frames begins with pictures that nobody can show
        if begun and (packet.is_corrupt or any(frame.is_corrupt for frame in frames)):
            raise UnreadableFile(path, DAMAGED)
        begun = begun or bool(frames)
        yield from frames
    # The sound counts too, because the promised length is that of the longest track.
    if not begun or reached_seconds < 0.9 * _promised_seconds(video, stream) - 0.5:
        raise UnreadableFile(path, DAMAGED)


def _promised_seconds(video: InputContainer, stream: av.VideoStream) -> float:
    if video.format.name == "avi":  # FFmpeg shortens the duration of a cut one to fit
        return float(stream.frames * (stream.time_base or 0))
    return (video.duration or 0) / av.time_base
