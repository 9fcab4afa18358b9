"""Ways to damage what a running instance has stored, and what it must do about each."""

import os
from io import BytesIO

from minio.error import S3Error

from resight.store import keys
from tests.service.looking import BUCKET, objects

SPOIL_STEP = """
if redis.call('EXISTS', KEYS[1]) == 1 then redis.call('HSET', KEYS[1], 'arguments', '{"nam') end
"""


def spoil(stack, key, chance):
    """Cuts an object short, zeroes a stretch of it, removes it, or corrupts MinIO's own file."""
    s3, how = stack.s3(), chance.choice(["cut", "cut", "zeroed", "zeroed", "removed", "on disk"])
    try:
        data = s3.get_object(BUCKET, key).data
    except S3Error:
        return  # it was damaged before
    at = chance.randrange(max(1, len(data) // 2))
    if how == "removed":
        s3.remove_object(BUCKET, key)
    elif how == "on disk":
        file = stack.home.folder("minio") / BUCKET / key / "xl.meta"
        os.truncate(file, file.stat().st_size // 2)
    else:
        data = data[:at] if how == "cut" else data[:at] + bytes(len(data[at : at + 4096])) + data[at + 4096 :]
        s3.put_object(BUCKET, key, BytesIO(data), len(data))


def spoil_image(stack, uid, image_id, name, chance):
    """`name` is `record`, or how one of its files' names begins."""
    names, digest = keys.Objects(uid), keys.digest(image_id)
    if name == "record":
        spoil(stack, names.record(digest), chance)
    for key in objects(stack, f"{names.files}{digest[:2]}/{digest}"):
        if keys.basename(key).startswith(name):
            spoil(stack, key, chance)


def spoil_write(stack, job_id, name, chance):
    """`name` is `write`, for its entry in the journal, or `outcome`."""
    uid, number = job_id.split("-")
    spoil(stack, getattr(keys.Objects(uid), name)(int(number)), chance)


def spoil_steps(stack, job_id):
    """Those of a job that has just been accepted, wherever they have got to."""
    with stack.redis() as redis:
        for part in ("0", "closing"):
            redis.eval(SPOIL_STEP, 1, f"resight:board:step:{job_id}/{part}")
