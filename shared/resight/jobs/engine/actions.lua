-- The Functions that change the board.

-- Does nothing if the job exists, unless it has ended and may run `again`.
define('start', function(encoded, ...)
  local new, steps = cjson.decode(encoded), {...}
  local job = job_key(new.id)
  if redis.call('EXISTS', job) == 1 then
    if not new.again or redis.call('HEXISTS', job, 'outcome') == 0 then return end
    redis.call('DEL', job, job .. ':ended')
  end
  redis.call('HSET', job, 'record', new.record, 'uid', new.uid, 'priority', new.priority, 'nonce', new.nonce,
    'parts', #steps, 'touches', new.touches, 'again', new.again and 1 or 0)
  if new.closing ~= '' then redis.call('HSET', job, CLOSING, new.closing) end
  redis.call('SADD', active_key(new.uid), new.id)
  if new.listed then
    redis.call('ZADD', OPEN, now(), new.id)
    redis.call('ZADD', RECENT, now(), new.id)
    redis.call('ZREMRANGEBYRANK', RECENT, 0, -LISTED_JOBS - 1)
  end
  for part, step in ipairs(steps) do
    local step_id = new.id .. '/' .. (part - 1)
    place(step_id, cjson.decode(step))
    if new.bytes[part] then
      redis.call('HSET', step_key(step_id), 'bytes', string.format('%d', new.bytes[part]))
      count_backlog(new.uid, 1, new.bytes[part])
    end
  end
end, {})

local function holds(step_id, token)
  return redis.call('HGET', step_key(step_id), 'token') == token
end

define('claim', function(step_id, token, lease, holder)
  local key = step_key(step_id)
  local current, queue, task, arguments, attempts =
    unpack(redis.call('HMGET', key, 'token', 'queue', 'task', 'arguments', 'attempts'))
  if current ~= token or redis.call('ZREM', queued_key(queue), step_id) == 0 then return false end
  local attempt = (tonumber(attempts) or 0) + 1
  redis.call('HSET', key, 'attempts', attempt, 'holder', holder)
  redis.call('ZADD', LEASES, now() + lease * math.min(attempt, 4), step_id)
  redis.call('HSET', job_key((split(step_id))), 'started', 1)
  return {attempt, task, arguments}
end)

define('renew', function(step_id, token, lease)
  if holds(step_id, token) then redis.call('ZADD', LEASES, 'XX', 'GT', now() + lease, step_id) end
end)

define('release', function(holder)
  for _, step_id in ipairs(redis.call('ZRANGE', LEASES, 0, -1)) do
    if redis.call('HGET', step_key(step_id), 'holder') == holder then send_again(step_id) end
  end
end)

local function count_time(step_id, task, seconds, bucket)
  redis.call('HINCRBYFLOAT', job_key((split(step_id))), 'seconds:' .. task, seconds)
  redis.call('HINCRBYFLOAT', STAGES, task .. ':sum', seconds)
  redis.call('HINCRBY', STAGES, task .. ':' .. bucket, 1)
end

-- The part holds no step until its branches have ended. They share the progress up to `join`'s.
local function fork(step_id, branches, join)
  local key, target = step_key(step_id), cjson.decode(join).progress
  local progress = tonumber(redis.call('HGET', key, 'progress') or 0)
  redis.call('ZREM', LEASES, step_id)
  redis.call('HSET', key, 'token', '', 'cancellable', 0, 'join', join, 'branches', #branches, 'open', #branches,
    'progress', math.max(progress, target))
  for number, branch in ipairs(branches) do
    redis.call('HSET', step_key(step_id .. '.' .. number), 'share', math.max(target - progress, 0) / #branches)
    place(step_id .. '.' .. number, cjson.decode(branch))
  end
end

-- A job shows why one of its steps was put off, until that step reports something else.
local function explain_wait(step_id, note)
  local job = job_key((split(step_id)))
  if note and note ~= '' then
    redis.call('HSET', job, 'waiting', note, 'waiter', step_id)
  elseif redis.call('HGET', job, 'waiter') == step_id then
    redis.call('HDEL', job, 'waiting', 'waiter')
  end
end

-- Report on a claimed step: its part moves on to a `step`, is put off to `wait`, makes a `fork`, or comes to its `end`.
-- Returns whether the part has ended.
define('report', function(step_id, token, seconds, bucket, verdict, value, ...)
  local key = step_key(step_id)
  local current, task, queue, cancellable = unpack(redis.call('HMGET', key, 'token', 'task', 'queue', 'cancellable'))
  if current ~= token then return false end
  count_time(step_id, task, seconds, bucket)
  explain_wait(step_id, verdict == 'wait' and (...))
  redis.call('ZREM', queued_key(queue), step_id)
  if verdict == 'step' then
    local step = cjson.decode(value)
    if not unwanted(step_id, step.cancellable) then return place(step_id, step) end
  elseif verdict == 'fork' and not unwanted(step_id, true) then
    return fork(step_id, {...}, value)
  elseif verdict == 'wait' and not unwanted(step_id, cancellable == '1') then
    redis.call('HSET', key, 'attempts', 0, 'holder', '')
    redis.call('ZADD', LEASES, now() + value, step_id)
    return false
  end
  end_part(step_id, verdict == 'end' and value or CANCELLED)
  return true
end)

define('cancel', function(id)
  local job = job_key(id)
  local parts, outcome = unpack(redis.call('HMGET', job, 'parts', 'outcome'))
  if not parts or outcome then return end
  redis.call('HSET', job, 'cancelled', 1)
  for part = 0, parts - 1 do
    local step_id = id .. '/' .. part
    local cancellable, attempts = unpack(redis.call('HMGET', step_key(step_id), 'cancellable', 'attempts'))
    if cancellable == '1' and attempts == '0' then end_part(step_id, CANCELLED) end
  end
end)

-- Send again the steps whose lease has run out, and those whose message the broker no longer holds.
-- Queues are first in, first out, so in time the steps with lost messages are the oldest ones.
define('recover', function(...)
  for _, step_id in ipairs(redis.call('ZRANGE', LEASES, '-inf', now(), 'BYSCORE', 'LIMIT', 0, 200)) do
    send_again(step_id)
  end
  for _, queue in ipairs{...} do
    local key = queued_key(queue)
    local lost = math.min(redis.call('ZCARD', key) - redis.call('LLEN', queue), 200)
    if lost > 0 then
      for _, step_id in ipairs(redis.call('ZRANGE', key, '-inf', now() - LOST_SECONDS, 'BYSCORE', 'LIMIT', 0, lost)) do
        send_again(step_id)
      end
    end
  end
end)

define('note', function(step_id, token, ...)
  if holds(step_id, token) then redis.call('SADD', job_key((split(step_id))) .. ':notes', ...) end
end)
