-- One shard of an index. Each function is atomic, and safe to call twice.
--
-- A slot is one picture. A file's pictures have consecutive slots, and the first of them is the file's own.
-- Slots are never used again, and slot 0 is never used.
--
-- state     hash     counters, and how far the shard is known to agree with the object store
-- heads     hash     digest of an id -> what the shard last took from its record
-- records   hash     a file's slot -> record
-- ids       zset     ids, for listing in order
-- changes   zset     a file's slot -> the number of its last change, for readers that keep a copy
-- live      bitmap   the slots that searches see
-- widths    hash     key prefix of a table or of rows -> bytes in each entry or row
-- stagings  hash     upload id -> the slots of a file whose pictures are being added out of sight
-- staged    bitmap   those slots
-- damaged   hash     digest of an id -> why its file is left out
-- sizes     string   for each list of a table, its number of entries as a big-endian u32
-- lists     strings  entries of a 3-byte slot and a body, then zeros
-- rows      strings  one row for each slot, in chunks

local STATE, HEADS, RECORDS, IDS, CHANGES, LIVE, WIDTHS, STAGINGS, STAGED, DAMAGED = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
local ROWS_A_CHUNK = 1024
local LAST_SLOT = 16777215
local CHECKED = '~' -- a cursor past every digest
local UNPACKED = 1000 -- entries that are written at once: unpack() takes only so many
local STRING_HEADER = 10
local EXACT_BYTES = 64 -- below this, the allocator has no sizes to spare

local function define(name, callback, flags)
  redis.register_function{function_name = LIBRARY .. name, callback = callback, flags = flags or {}}
end

local known_run -- Redis loads a library anew when it starts.
local function run_id()
  known_run = known_run or string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
  return known_run
end

-- Adds stop short of the memory limit, which leaves room to search and to delete.
local function lack_of_room(share)
  local memory = redis.call('INFO', 'memory')
  local used, limit = tonumber(memory:match('\nused_memory:(%d+)')), tonumber(memory:match('\nmaxmemory:(%d+)'))
  if limit > 0 and used > share * limit then
    return redis.error_reply('OOM its memory is full. Raise maxmemory, or delete images')
  end
end

define('require_room', function() return lack_of_room(0.9) end)

-- APPEND would double a list's memory. Lists grow to the allocator's next size instead, four to a doubling.
local function room(count, width)
  local bytes = count * width + STRING_HEADER
  if bytes <= EXACT_BYTES then return count end
  local _, exponent = math.frexp(bytes - 1)
  local step = 2 ^ (exponent - 3)
  return math.floor((math.ceil(bytes / step) * step - STRING_HEADER) / width)
end

local function padded(entries, width)
  local spare = room(#entries / width, width) * width - #entries
  return spare > 0 and entries .. string.rep('\0', spare) or entries
end

local function list_number(packed, at)
  local high, middle, low = string.byte(packed, at, at + 2)
  return high * 65536 + middle * 256 + low
end

-- Counts one more entry in each of some lists. Returns their new sizes.
local function count_entries(sizes, lists)
  local increments, n = {}, 0
  for at = 1, #lists, 3 do
    increments[n + 1], increments[n + 2], increments[n + 3], increments[n + 4] =
      'INCRBY', 'u32', 32 * list_number(lists, at), '1'
    n = n + 4
  end
  return redis.call('BITFIELD', sizes, unpack(increments))
end

-- An entry goes into its list's padding. Lists that have none are written anew, all in one command.
local function append_entries(prefix, sizes, lists, bodies, slot)
  local body, owner, sub = #bodies / (#lists / 3), struct.pack('>I3', slot), string.sub
  local width, full, additions = body + 3, {}, {}
  for i, size in ipairs(count_entries(sizes, lists)) do
    local key, entry = prefix .. sub(lists, 3 * i - 2, 3 * i), owner .. sub(bodies, body * (i - 1) + 1, body * i)
    if additions[key] then
      additions[key] = additions[key] .. entry
    elseif size <= room(size - 1, width) then
      redis.call('SETRANGE', key, (size - 1) * width, entry)
    else
      full[#full + 1], additions[key] = key, entry
    end
  end
  if #full == 0 then return end
  local grown = redis.call('MGET', unpack(full))
  for i = #full, 1, -1 do
    grown[2 * i - 1], grown[2 * i] = full[i], padded((grown[i] or '') .. additions[full[i]], width)
  end
  redis.call('MSET', unpack(grown))
end

local function set_row(prefix, slot, row)
  local key = prefix .. math.floor(slot / ROWS_A_CHUNK)
  if redis.call('EXISTS', key) == 0 then redis.call('SETRANGE', key, ROWS_A_CHUNK * #row - 1, '\0') end
  redis.call('SETRANGE', key, slot % ROWS_A_CHUNK * #row, row)
end

local function each_rows(keys, visit)
  local widths = redis.call('HGETALL', keys[WIDTHS])
  for i = 1, #widths, 2 do
    if string.sub(widths[i], -1) == ':' then visit(widths[i], tonumber(widths[i + 1])) end
  end
end

-- Redis can replay half of a call from a log that a crash cut short. `torn` then stays above zero.
local function guarded(keys, change)
  redis.call('HINCRBY', keys[STATE], 'torn', 1)
  change()
  redis.call('HINCRBY', keys[STATE], 'torn', -1)
end

local function get_json(key, field)
  local found = redis.call('HGET', key, field)
  return found and cjson.decode(found)
end

local function get_head(keys, digest)
  local head = get_json(keys[HEADS], digest) or {revision = -1, upload_id = '', slot = 0}
  head.upload_id = head.upload_id or head.picture -- its name in format 1
  return head
end

-- A shard that is closed or torn takes no changes. The rebuild that follows will read every record.
local function takes_changes(keys)
  local run, torn = unpack(redis.call('HMGET', keys[STATE], 'run', 'torn'))
  return run and tonumber(torn or 0) == 0
end

local function has_bit(bitmap, slot)
  return bit.band(string.byte(bitmap, math.floor(slot / 8) + 1) or 0, bit.rshift(128, slot % 8)) ~= 0
end

local function set_bits(key, first, count, value)
  local slot, stop = first, first + count
  while slot < stop do
    local bytes = slot % 8 == 0 and math.floor((stop - slot) / 8) or 0
    if bytes > 0 then
      redis.call('SETRANGE', key, slot / 8, string.rep(string.char(255 * value), bytes))
    else
      redis.call('SETBIT', key, slot, value)
    end
    slot = slot + math.max(8 * bytes, 1)
  end
end

local function note_change(keys, slot, pictures)
  redis.call('ZADD', keys[CHANGES], redis.call('HINCRBY', keys[STATE], 'changes', pictures), slot)
end

local function count_file(keys, pictures, sign)
  redis.call('HINCRBY', keys[STATE], 'images', sign)
  if pictures > 1 then redis.call('HINCRBY', keys[STATE], 'further_pictures', sign * (pictures - 1)) end
end

local function hide(keys, head)
  local pictures = head.pictures or 1
  set_bits(keys[LIVE], head.slot, pictures, 0)
  redis.call('HDEL', keys[RECORDS], head.slot)
  redis.call('ZREM', keys[IDS], head.id)
  redis.call('HINCRBY', keys[STATE], 'dead', pictures)
  count_file(keys, pictures, -1)
  note_change(keys, head.slot, pictures)
end

local function show(keys, head)
  set_bits(keys[LIVE], head.slot, head.pictures or 1, 1)
  redis.call('ZADD', keys[IDS], 0, head.id)
  count_file(keys, head.pictures or 1, 1)
end

local function refuse_slots(keys, count)
  if tonumber(redis.call('HGET', keys[STATE], 'slots') or 0) + count > LAST_SLOT then
    return redis.error_reply('OOM no slot is left. Reindex')
  end
  return lack_of_room(0.95)
end

local function take_slots(keys, count)
  return redis.call('HINCRBY', keys[STATE], 'slots', count) - count + 1
end

-- From args[at]: the number of tables; prefix, sizes key, lists and bodies of each; prefix and row of each row.
local function add_picture(keys, slot, args, at)
  local rows_at = at + 1 + 4 * tonumber(args[at])
  for i = at + 1, rows_at - 1, 4 do
    local prefix, sizes, lists, bodies = unpack(args, i, i + 3)
    local body = #bodies / (#lists / 3)
    redis.call('HSETNX', keys[WIDTHS], prefix, body + 3)
    for first = 0, #lists / 3 - 1, UNPACKED do
      local last = first + UNPACKED
      append_entries(prefix, sizes, lists:sub(3 * first + 1, 3 * last), bodies:sub(body * first + 1, body * last), slot)
    end
  end
  for i = rows_at, #args, 2 do
    redis.call('HSETNX', keys[WIDTHS], args[i], #args[i + 1])
    set_row(args[i], slot, args[i + 1])
  end
end

local function end_staging(keys, upload_id, staging)
  redis.call('HDEL', keys[STAGINGS], upload_id)
  set_bits(keys[STAGED], staging.slot, staging.pictures, 0)
end

local function abandon(keys, upload_id, staging)
  guarded(keys, function()
    end_staging(keys, upload_id, staging)
    redis.call('HINCRBY', keys[STATE], 'dead', staging.pictures)
  end)
end

-- Add one picture of a file out of sight, if it is the next one. Returns how many the shard then has.
define('stage', function(keys, args)
  local digest, upload_id, pictures, number = args[1], args[2], tonumber(args[3]), tonumber(args[4])
  if not takes_changes(keys) or get_head(keys, digest).upload_id == upload_id then return pictures end
  local staging = get_json(keys[STAGINGS], upload_id)
  if staging and staging.pictures ~= pictures then -- the file has been described again
    abandon(keys, upload_id, staging)
    staging = nil
  end
  local added = staging and staging.added or 0
  if number ~= added then return added end
  local refusal = refuse_slots(keys, staging and 0 or pictures)
  if refusal then return refusal end
  guarded(keys, function()
    if not staging then
      staging = {slot = take_slots(keys, pictures), pictures = pictures}
      set_bits(keys[STAGED], staging.slot, pictures, 1)
    end
    add_picture(keys, staging.slot + number, args, 5)
    staging.added, staging.time = number + 1, tonumber(redis.call('TIME')[1])
    redis.call('HSET', keys[STAGINGS], upload_id, cjson.encode(staging))
  end)
  return number + 1
end)

define('unstage', function(keys, args)
  local staging = get_json(keys[STAGINGS], args[1])
  if staging then abandon(keys, args[1], staging) end
end, {'allow-oom'})

-- Give up the stagings that have not grown for `args[1]` seconds.
define('unstage_idle', function(keys, args)
  local stagings, oldest = redis.call('HGETALL', keys[STAGINGS]), redis.call('TIME')[1] - args[1]
  for i = 1, #stagings, 2 do
    local staging = cjson.decode(stagings[i + 1])
    if staging.time < oldest then abandon(keys, stagings[i], staging) end
  end
end, {'allow-oom'})

-- Bring one id up to its record. A new file's pictures are either staged or, if it is a photo, follow in `args`.
-- Returns 0 if they are missing.
define('put', function(keys, args)
  local digest, record = args[1], args[6]
  local head = {revision = tonumber(args[2]), etag = args[3], upload_id = args[4], id = args[5], slot = 0}
  if not takes_changes(keys) then return 1 end
  local old = get_head(keys, digest)
  if old.revision > head.revision or (old.revision == head.revision and old.etag == head.etag) then return 1 end
  local is_new = head.upload_id ~= '' and head.upload_id ~= old.upload_id
  local staging = is_new and not args[7] and get_json(keys[STAGINGS], head.upload_id)
  if is_new and not (staging and staging.added == staging.pictures) then
    if not args[7] then return 0 end
    local refusal = refuse_slots(keys, 1)
    if refusal then return refusal end
  end
  guarded(keys, function()
    if head.upload_id == old.upload_id then
      head.slot, head.pictures = old.slot, old.pictures
    elseif old.upload_id ~= '' then
      hide(keys, old)
    end
    if staging then
      head.slot, head.pictures = staging.slot, staging.pictures
      end_staging(keys, head.upload_id, staging)
    elseif is_new then
      head.slot = take_slots(keys, 1)
      add_picture(keys, head.slot, args, 7)
    end
    if is_new then show(keys, head) end
    if head.slot > 0 then
      redis.call('HSET', keys[RECORDS], head.slot, record)
      note_change(keys, head.slot, is_new and head.pictures or 1)
    end
    redis.call('HSET', keys[HEADS], digest, cjson.encode(head))
    redis.call('HDEL', keys[DAMAGED], digest)
  end)
  return 1
end)

-- Note why an id's file cannot be indexed, unless the shard has taken a later record meanwhile.
-- An older file of that id is hidden, since its record no longer stands.
define('leave_out', function(keys, args)
  local digest, revision, cause = args[1], tonumber(args[2]), args[3]
  local old = get_head(keys, digest)
  if not takes_changes(keys) or old.revision >= revision then return end
  guarded(keys, function()
    if old.slot > 0 then hide(keys, old) end
    redis.call('HSET', keys[HEADS], digest, cjson.encode{revision = revision, etag = '', upload_id = '', slot = 0})
    redis.call('HSET', keys[DAMAGED], digest, cause)
  end)
end, {'allow-oom'})

define('forget_tombstone', function(keys, args)
  if get_head(keys, args[1]).slot == 0 then redis.call('HDEL', keys[HEADS], args[1]) end
end, {'allow-oom'})

-- The record of each digest in `args`.
define('find', function(keys, args)
  local records = {}
  for at, digest in ipairs(args) do records[at] = redis.call('HGET', keys[RECORDS], get_head(keys, digest).slot) end
  return records
end, {'no-writes'})

-- Whether the shard has been opened since this Redis started.
local function is_open(keys)
  return redis.call('HGET', keys[STATE], 'run') == run_id()
end

define('state', function(keys)
  local state = redis.call('HGETALL', keys[STATE])
  for name, value in pairs{opened = is_open(keys) and 1 or 0, damaged = redis.call('HLEN', keys[DAMAGED])} do
    table.insert(state, name)
    table.insert(state, tostring(value))
  end
  return {state, redis.call('HGETALL', keys[WIDTHS])}
end, {'no-writes'})

local function cursors(keys)
  return cjson.decode(redis.call('HGET', keys[STATE], 'cursors'))
end

-- First contact after a restart, which may have lost the last second. Unless the shard had settled the
-- journal's last write, it must be compared with the object store from `starts`, the partitions' first digests.
-- If it missed writes that the journal has forgotten, their tombstones are gone too, so it must be dropped.
define('open', function(keys, args)
  local life, first_write, last_write, starts = args[1], tonumber(args[2]), args[3], args[4]
  if is_open(keys) or redis.call('HEXISTS', keys[STATE], 'dropping') == 1 then return end
  local settled, seen = unpack(redis.call('HMGET', keys[STATE], 'settled', 'seen'))
  if settled ~= last_write then
    redis.call('HSET', keys[STATE], 'cursors', starts)
    redis.call('HDEL', keys[STATE], 'settled')
  end
  if seen and seen + 1 < first_write then redis.call('HSET', keys[STATE], 'torn', 1) end
  redis.call('HSET', keys[STATE], 'run', run_id(), 'life', life, 'round', life)
end, {'allow-oom'})

-- Every write up to `args[1]` is in the shard. `seen` keeps that number when a comparison clears `settled`.
define('settle', function(keys, args)
  if not is_open(keys) then return end
  for _, cursor in ipairs(cursors(keys)) do
    if cursor ~= CHECKED then return end
  end
  local settled, seen = unpack(redis.call('HMGET', keys[STATE], 'settled', 'seen'))
  if settled ~= args[1] then
    redis.call('HSET', keys[STATE], 'settled', args[1], 'seen', math.max(args[1], seen or 0))
  end
end, {'allow-oom'})

-- Move a partition's cursor on, unless the shard was emptied, restarted or rewound since `round` was read.
define('advance', function(keys, args)
  local round, partition, cursor = args[1], tonumber(args[2]) + 1, args[3]
  if not is_open(keys) or redis.call('HGET', keys[STATE], 'round') ~= round then return end
  local moved = cursors(keys)
  moved[partition] = cursor
  redis.call('HSET', keys[STATE], 'cursors', cjson.encode(moved))
end, {'allow-oom'})

define('rewind', function(keys, args)
  local round, partition, cursor = args[1], tonumber(args[2]) + 1, args[3]
  if redis.call('HEXISTS', keys[STATE], 'run') == 0 then return end
  local moved = cursors(keys)
  if moved[partition] == CHECKED or cursor < moved[partition] then moved[partition] = cursor end
  redis.call('HSET', keys[STATE], 'cursors', cjson.encode(moved), 'round', round)
  redis.call('HDEL', keys[STATE], 'settled')
end, {'allow-oom'})

-- Tells whether a slot's entries and rows are still needed.
local function slots_in_use(keys)
  local live, staged = redis.call('GET', keys[LIVE]) or '', redis.call('GET', keys[STAGED]) or ''
  return function(slot) return has_bit(live, slot) or has_bit(staged, slot) end
end

-- The entries to keep, or false if that is all of them.
local function survivors(entries, width, in_use)
  local kept, changed = {}, false
  for at = 1, #entries, width do
    local slot = list_number(entries, at)
    if slot == 0 then break end
    if in_use(slot) then kept[#kept + 1] = string.sub(entries, at, at + width - 1) else changed = true end
  end
  return changed and kept
end

-- Take the entries of deleted pictures out of some lists.
define('compact', function(keys, args)
  local prefix, sizes, lists = args[1], args[2], args[3]
  local width, in_use = tonumber(redis.call('HGET', keys[WIDTHS], prefix)), slots_in_use(keys)
  local dropping = redis.call('HEXISTS', keys[STATE], 'dropping') == 1
  if not width then return end
  guarded(keys, function()
    for at = 1, #lists, 3 do
      local key = prefix .. string.sub(lists, at, at + 2)
      local kept = dropping and {} or survivors(redis.call('GET', key) or '', width, in_use)
      if kept then
        if #kept == 0 then redis.call('DEL', key) else redis.call('SET', key, padded(table.concat(kept), width)) end
        redis.call('BITFIELD', sizes, 'SET', 'u32', 32 * list_number(lists, at), #kept)
      end
    end
  end)
end, {'allow-oom'})

-- Zero the rows of deleted pictures in one chunk. A chunk that has no others is freed.
define('compact_rows', function(keys, args)
  local chunk, in_use = tonumber(args[1]), slots_in_use(keys)
  local first, runs, kept = chunk * ROWS_A_CHUNK, {}, false
  for row = 0, math.min(ROWS_A_CHUNK - 1, tonumber(redis.call('HGET', keys[STATE], 'slots') or 0) - first) do
    local last = runs[#runs]
    if in_use(first + row) then
      kept = true
    elseif last and last.start + last.count == row then
      last.count = last.count + 1
    else
      runs[#runs + 1] = {start = row, count = 1}
    end
  end
  each_rows(keys, function(prefix, width)
    if not kept then redis.call('UNLINK', prefix .. chunk) end
    if redis.call('EXISTS', prefix .. chunk) == 0 then return end
    for _, run in ipairs(runs) do
      redis.call('SETRANGE', prefix .. chunk, run.start * width, string.rep('\0', run.count * width))
    end
  end)
end, {'allow-oom'})

-- A compaction has ended. It began when `dead` was `args[1]`, so that many pictures have left no entries.
define('compacted', function(keys, args)
  if redis.call('HEXISTS', keys[STATE], 'run') == 0 then return end
  redis.call('HSET', keys[STATE], 'buried', args[1])
end, {'allow-oom'})

-- A shard is dropped by closing it, compacting it to nothing, and then forgetting it.
define('close', function(keys)
  redis.call('HDEL', keys[STATE], 'run')
  redis.call('HSET', keys[STATE], 'dropping', 1)
  redis.call('UNLINK', keys[HEADS], keys[RECORDS], keys[IDS], keys[CHANGES], keys[LIVE], keys[STAGINGS], keys[STAGED],
    keys[DAMAGED])
end, {'allow-oom'})

define('forget', function(keys, sizes)
  if redis.call('HEXISTS', keys[STATE], 'dropping') == 0 then return end
  local slots = tonumber(redis.call('HGET', keys[STATE], 'slots') or 0)
  each_rows(keys, function(prefix)
    for chunk = 0, math.floor(slots / ROWS_A_CHUNK) do redis.call('UNLINK', prefix .. chunk) end
  end)
  redis.call('UNLINK', keys[STATE], keys[WIDTHS], unpack(sizes))
end, {'allow-oom'})
