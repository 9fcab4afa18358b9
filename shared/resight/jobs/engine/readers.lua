-- The Functions that only read the board.

local function reader(name, callback) define(name, callback, {'no-writes'}) end

reader('job', function(id) return redis.call('HGETALL', job_key(id)) end)
reader('outcomes', function(id) return redis.call('HGETALL', job_key(id) .. ':outcomes') end)
reader('branches', function(step_id)
  local key, outcomes = step_key(step_id), {}
  for number = 1, tonumber(redis.call('HGET', key, 'branches') or 0) do
    outcomes[number] = redis.call('HGET', key, 'branch:' .. number)
  end
  return outcomes
end)
reader('notes', function(id) return redis.call('SMEMBERS', job_key(id) .. ':notes') end)
reader('touches', function(id) return redis.call('HGET', job_key(id), 'touches') end)
reader('active', function(uid) return redis.call('SMEMBERS', active_key(uid)) end)
reader('backlog', function(uid) return redis.call('HMGET', BACKLOG, 'images', 'bytes', uid) end)
reader('stages', function() return redis.call('HGETALL', STAGES) end)

-- A page of `recent` or `open`, newest first, without results. Returns where the next page begins, and the jobs.
reader('page', function(list, before, count)
  local found = redis.call('ZRANGE', ROOT .. list, '(' .. before, '-inf', 'BYSCORE', 'REV', 'LIMIT', 0, count, 'WITHSCORES')
  local jobs, bulky = {}, {outcome = true, touches = true, [CLOSING] = true}
  for at = 1, #found, 2 do
    local job, fields = job_key(found[at]), {}
    for _, name in ipairs(redis.call('HKEYS', job)) do
      if not bulky[name] then
        table.insert(fields, name)
        table.insert(fields, redis.call('HGET', job, name))
      end
    end
    table.insert(jobs, fields)
  end
  return {#jobs == tonumber(count) and found[#found] or '', jobs}
end)

-- The oldest step of a queue, and its token, unless it has killed a worker before.
reader('first', function(queue)
  local step_id = redis.call('ZRANGE', queued_key(queue), 0, 0)[1]
  if not step_id then return false end
  local token, attempts = unpack(redis.call('HMGET', step_key(step_id), 'token', 'attempts'))
  return attempts == '0' and {step_id, token}
end)

reader('queue', function(queue)
  local oldest = redis.call('ZRANGE', queued_key(queue), 0, 0, 'WITHSCORES')[2]
  return {redis.call('ZCARD', queued_key(queue)), tostring(oldest and now() - oldest or 0)}
end)
