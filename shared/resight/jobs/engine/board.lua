-- The board: which jobs exist and which step each of their parts is on. Celery only delivers notice of a
-- step, so a message that is lost or repeated, or a worker that dies, changes nothing here.
--
-- This file has the keys. `ending.lua`, `parts.lua`, `actions.lua` and `readers.lua` follow it, as one library.
--
-- job:ID           hash    the record, counters, and `closing`, the step to take once every part has ended
-- job:ID:outcomes  hash    part -> how it ended
-- job:ID:notes     set     what its steps have found so far
-- job:ID:ended     stream  wakes those who wait
-- step:ID/PART     hash    the step; its token changes when the part moves on
-- step:ID/PART.N   hash    the step of one branch, while the part is forked
-- queued:QUEUE     zset    step -> when it was sent
-- leases           zset    step -> when to send it again: it is running, or was put off
-- active:UID       set     a collection's jobs that have not ended
-- recent, open     zset    job -> when it began: the jobs that users may list, and those of them that have not ended
-- ended            list    the ended jobs that are kept, oldest first; `ended-bytes` counts what they hold
-- backlog          hash    accepted images that are not done yet: `images`, `bytes`, and images by UID
-- stages           hash    histograms of steps' seconds

-- A release that changes this layout takes a new prefix. Open writes then start again from their journals.
local ROOT = 'resight:board:'
local LEASES, RECENT, BACKLOG, STAGES = ROOT .. 'leases', ROOT .. 'recent', ROOT .. 'backlog', ROOT .. 'stages'
local OPEN, ENDED, ENDED_BYTES = ROOT .. 'open', ROOT .. 'ended', ROOT .. 'ended-bytes'
local TASK = 'resight.step'
local CLOSING = 'closing'
local CANCELLED = '{"state":"cancelled"}'
local KEPT_SECONDS = 86400
local LISTED_JOBS = 10000
local LOST_SECONDS = 3 -- a message counts as lost only after this long

-- Jobs must be able to end on a full Redis. Only `start` is refused there.
local function define(name, callback, flags)
  local function call(_, args) return callback(unpack(args)) end
  redis.register_function{function_name = LIBRARY .. name, callback = call, flags = flags or {'allow-oom'}}
end

local function now()
  local time = redis.call('TIME')
  return time[1] + time[2] / 1e6
end

local function job_key(id) return ROOT .. 'job:' .. id end
local function step_key(id) return ROOT .. 'step:' .. id end
local function queued_key(queue) return ROOT .. 'queued:' .. queue end
local function active_key(uid) return ROOT .. 'active:' .. uid end
local function split(step_id) return string.match(step_id, '^(.*)/(.*)$') end
