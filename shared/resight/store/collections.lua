-- Copies of collections' documents, so that reading one seldom takes a call to the object store.
--
-- A reader who finds no copy takes a ticket, reads the object, and may leave a copy only if its ticket still
-- stands. A writer holds a lock, under which no ticket is given, and deletes the copy or ticket both before and
-- after it writes. So once a change has been answered, no copy is older than it.
--
-- keys: the copy (a hash), and the lock

local KEPT_SECONDS = 5 -- also how long a copy may be stale if a writer dies while Redis loses its lock

local function define(name, callback)
  redis.register_function{function_name = LIBRARY .. name, callback = callback, flags = {'allow-oom'}}
end

-- A copy from before a restart is not believed: Redis may have lost its deletion.
-- Redis loads a library anew when it starts.
local run

-- Returns the copy, or takes the ticket `args[1]`.
define('read', function(keys, args)
  run = run or string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
  local copy = redis.call('HGET', keys[1], run)
  if not copy and redis.call('EXISTS', keys[2]) == 0 then
    redis.call('HSET', keys[1], args[1], run)
    redis.call('EXPIRE', keys[1], KEPT_SECONDS, 'NX')
  end
  return copy
end)

define('leave', function(keys, args)
  local ticket_run = redis.call('HGET', keys[1], args[1])
  if ticket_run then redis.call('HSET', keys[1], ticket_run, args[2]) end
end)

-- Returns whether the writer `args[1]` now has the lock, for `args[2]` seconds.
define('lock', function(keys, args)
  redis.call('DEL', keys[1])
  return redis.call('SET', keys[2], args[1], 'NX', 'EX', args[2]) and 1 or 0
end)

define('unlock', function(keys, args)
  redis.call('DEL', keys[1])
  if redis.call('GET', keys[2]) == args[1] then redis.call('DEL', keys[2]) end
end)
