-- How a job's parts move from step to step, and end.

-- A task message in Celery's protocol 2, as kombu keeps it in a list.
local function message(queue, step_id, token)
  local id = step_id .. '@' .. token
  return cjson.encode{
    body = '[' .. cjson.encode{step_id, token} .. ',{},null]',
    headers = {task = TASK, id = id},
    properties = {delivery_tag = id, delivery_info = {exchange = '', routing_key = queue}},
    ['content-type'] = 'application/json',
    ['content-encoding'] = 'utf-8',
  }
end

-- The broker is this same Redis, so a step and its message are written together.
local function send(step_id, queue, token)
  redis.call('ZREM', LEASES, step_id)
  if queue then
    redis.call('ZADD', queued_key(queue), now(), step_id)
    redis.call('LPUSH', queue, message(queue, step_id, token))
  end
end

local function send_again(step_id)
  send(step_id, unpack(redis.call('HMGET', step_key(step_id), 'queue', 'token')))
end

-- A branch has only a `share` of its part's progress.
local function advance(step_id, progress)
  if progress == 0 then return end
  local before, share = unpack(redis.call('HMGET', step_key(step_id), 'progress', 'share'))
  if progress > tonumber(before or 0) then
    redis.call('HINCRBYFLOAT', job_key((split(step_id))), 'progress', (progress - (before or 0)) * (share or 1))
    redis.call('HSET', step_key(step_id), 'progress', progress)
  end
end

local function place(step_id, step)
  local job, key = job_key((split(step_id))), step_key(step_id)
  local priority, nonce = unpack(redis.call('HMGET', job, 'priority', 'nonce'))
  local queue, token = 'resight.' .. step.service .. '.' .. priority, string.format('%s%.6f', nonce, now())
  advance(step_id, step.progress)
  redis.call('HSET', key, 'task', step.task, 'queue', queue, 'arguments', step.arguments,
    'cancellable', step.cancellable and 1 or 0, 'attempts', 0, 'token', token)
  send(step_id, queue, token)
end

local function count_backlog(uid, images, bytes)
  redis.call('HINCRBY', BACKLOG, 'images', images)
  redis.call('HINCRBY', BACKLOG, 'bytes', string.format('%d', bytes))
  if redis.call('HINCRBY', BACKLOG, uid, images) == 0 then redis.call('HDEL', BACKLOG, uid) end
end

local function unwanted(step_id, cancellable)
  local id, part = split(step_id)
  return cancellable and part ~= CLOSING and redis.call('HEXISTS', job_key(id), 'cancelled') == 1
end

local function end_part(step_id, outcome)
  local id, part = split(step_id)
  local job, key = job_key(id), step_key(step_id)
  local queue, bytes = unpack(redis.call('HMGET', key, 'queue', 'bytes'))
  local uid, parts, closing = unpack(redis.call('HMGET', job, 'uid', 'parts', CLOSING))
  local forked, branch = string.match(step_id, '^(.*)%.(%d+)$')
  if forked or (closing and part ~= CLOSING) then advance(step_id, 1) end
  redis.call('DEL', key)
  redis.call('ZREM', LEASES, step_id)
  redis.call('ZREM', queued_key(queue), step_id)
  if forked then
    redis.call('HSET', step_key(forked), 'branch:' .. branch, outcome)
    if redis.call('HINCRBY', step_key(forked), 'open', -1) > 0 then return end
    local join = cjson.decode(redis.call('HGET', step_key(forked), 'join'))
    if unwanted(forked, join.cancellable) then return end_part(forked, CANCELLED) end
    return place(forked, join)
  end
  if bytes then count_backlog(uid, -1, -tonumber(bytes)) end
  if part == CLOSING or not closing then return end_job(id, uid, outcome) end
  redis.call('HSET', job .. ':outcomes', part, outcome)
  if redis.call('HLEN', job .. ':outcomes') >= tonumber(parts) then place(id .. '/' .. CLOSING, cjson.decode(closing)) end
end
