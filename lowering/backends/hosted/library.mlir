// What compiled programs call to get memory and to run commands.
//
// Commands pile up in one command buffer, across the trips of a loop too, until the host needs a
// result. The buffer keeps alive all that they use, so it also runs once it is heavy.

// A function with two arguments of one type is public. Were it private, IREE would merge the two as
// soon as one call passed the same value for both.

// 0: the open command buffer, or null. 1: its weight in bytes. From 2 on: the scratch buffers.
util.global private @pyir.state : !util.list<?>
util.global private @pyir.device : !hal.device
util.global private @pyir.is_gpu : i1
// Memory that the host can read, through which it gets single integers from a GPU.
util.global private @pyir.mailbox : !hal.buffer

// Operations that were recorded since the call began or last paused, and how many may be.
util.global private mutable @pyir.spent = 0 : i64
util.global private mutable @pyir.budget = 0 : i64

// The imports from pyir's runtime. Without it, nothing stops a call.

// 0 if the call is to stop.
util.func private @host.poll() -> i32 attributes {vm.fallback = @pyir.go_on}
util.func public @pyir.go_on() -> i32 {
  %yes = arith.constant 1 : i32
  util.return %yes : i32
}

// Takes the operations that were spent, and gives the next budget, or 0 if the call is to stop.
util.func private @host.pace(i64) -> i64 attributes {vm.fallback = @pyir.no_limit}
util.func public @pyir.no_limit(%spent: i64) -> i64 {
  %most = arith.constant 0x7fffffffffffffff : i64
  util.return %most : i64
}

// Takes the status of a failed check, and then each number in its message.
util.func private @failure.report(i64) attributes {vm.fallback = @pyir.ignore}
util.func public @pyir.ignore(%word: i64) {
  util.return
}
util.func private @pyir.report(%word: i64) attributes {inlining_policy = #util.inline.never} {
  util.call @failure.report(%word) : (i64) -> ()
  util.return
}

// A call to a routine takes each tensor as a buffer and then its extents. It gives 0 if the call is
// to stop, 1 if the routine has given the results, and 2 if it has declined.
util.func private @arguments.add_buffer(!hal.buffer) attributes {vm.fallback = @pyir.ignore_buffer}
util.func private @arguments.add_extent(i64) attributes {vm.fallback = @pyir.ignore}
util.func private @routines.call(i64) -> i64 attributes {vm.fallback = @pyir.decline}
util.func public @pyir.ignore_buffer(%buffer: !hal.buffer) {
  util.return
}
util.func public @pyir.decline(%number: i64) -> i64 {
  %declined = arith.constant 2 : i64
  util.return %declined : i64
}
util.func private @pyir.add_buffer(%buffer: !hal.buffer)
    attributes {inlining_policy = #util.inline.never} {
  util.call @arguments.add_buffer(%buffer) : (!hal.buffer) -> ()
  util.return
}
util.func private @pyir.add_extent(%extent: i64) attributes {inlining_policy = #util.inline.never} {
  util.call @arguments.add_extent(%extent) : (i64) -> ()
  util.return
}
util.func private @pyir.call_routine(%number: i64) -> i64
    attributes {inlining_policy = #util.inline.never} {
  %stop = arith.constant 0 : i64
  %answer = util.call @routines.call(%number) : (i64) -> i64
  %goes_on = arith.cmpi ne, %answer, %stop : i64
  cf.assert %goes_on, "the call was stopped"
  util.return %answer : i64
}

util.initializer {
  %c1 = arith.constant 1 : index
  %state = util.list.create %c1 : !util.list<?>
  util.global.store %state, @pyir.state : !util.list<?>
  %c8 = arith.constant 8 : index
  %any_queue = arith.constant -1 : i64
  %device = util.global.load @pyir.device : !hal.device
  %allocator = hal.device.allocator<%device : !hal.device> : !hal.allocator
  %type = hal.memory_type<"HostLocal|DeviceVisible"> : i32
  %usage = hal.buffer_usage<"Transfer|Mapping"> : i32
  %mailbox = hal.allocator.allocate<%allocator : !hal.allocator> affinity(%any_queue) type(%type)
      usage(%usage) : !hal.buffer{%c8}
  util.global.store %mailbox, @pyir.mailbox : !hal.buffer
  util.return
}

// Forgets the open commands. A failed call may have left some.
util.func private @pyir.reset() attributes {inlining_policy = #util.inline.never} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %nothing = arith.constant 0 : i64
  %none = util.null : !hal.command_buffer
  %state = util.global.load @pyir.state : !util.list<?>
  %size = util.list.size %state : !util.list<?>
  %needed = arith.maxsi %size, %c2 : index
  util.list.resize %state, %needed : !util.list<?>
  util.list.set %state[%c0], %none : !hal.command_buffer -> !util.list<?>
  util.list.set %state[%c1], %nothing : i64 -> !util.list<?>
  util.return
}

// Runs the open commands, and waits for them.
util.func private @pyir.finish() attributes {inlining_policy = #util.inline.never} {
  %c0 = arith.constant 0 : index
  %none = util.null : !hal.command_buffer
  %state = util.global.load @pyir.state : !util.list<?>
  %commands = util.list.get %state[%c0] : !util.list<?> -> !hal.command_buffer
  %is_idle = util.cmp.eq %commands, %none : !hal.command_buffer
  scf.if %is_idle {
  } else {
    %any_queue = arith.constant -1 : i64
    %now = util.null : !hal.fence
    %device = util.global.load @pyir.device : !hal.device
    %done = hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence
    hal.command_buffer.finalize<%commands : !hal.command_buffer>
    hal.device.queue.execute<%device : !hal.device> affinity(%any_queue) wait(%now) signal(%done)
        commands(%commands) flags("None")
    util.call @pyir.wait(%done) : (!hal.fence) -> ()
  }
  util.call @pyir.reset() : () -> ()
  util.return
}

util.func private @pyir.count_trip() attributes {inlining_policy = #util.inline.never} {
  %no = arith.constant 0 : i32
  %answer = util.call @host.poll() : () -> i32
  %goes_on = arith.cmpi ne, %answer, %no : i32
  cf.assert %goes_on, "the call was stopped"
  util.return
}

util.func private @pyir.begin() attributes {inlining_policy = #util.inline.never} {
  %nothing = arith.constant 0 : i64
  util.global.store %nothing, @pyir.spent : i64
  util.call @pyir.reset() : () -> ()
  util.return
}

// Unless little has been recorded, runs that and asks whether to go on.
util.func private @pyir.pause() attributes {inlining_policy = #util.inline.never} {
  %nothing = arith.constant 0 : i64
  %little = arith.constant 4194304 : i64
  %spent = util.global.load @pyir.spent : i64
  %is_worth_it = arith.cmpi sgt, %spent, %little : i64
  scf.if %is_worth_it {
    util.call @pyir.finish() : () -> ()
    %budget = util.call @host.pace(%spent) : (i64) -> i64
    %goes_on = arith.cmpi ne, %budget, %nothing : i64
    cf.assert %goes_on, "the call was stopped"
    util.global.store %budget, @pyir.budget : i64
    util.global.store %nothing, @pyir.spent : i64
  }
  util.return
}

util.func private @pyir.spend(%work: i64) attributes {inlining_policy = #util.inline.never} {
  %before = util.global.load @pyir.spent : i64
  %spent = arith.addi %before, %work : i64
  util.global.store %spent, @pyir.spent : i64
  %budget = util.global.load @pyir.budget : i64
  %is_over = arith.cmpi sgt, %spent, %budget : i64
  scf.if %is_over {
    util.call @pyir.pause() : () -> ()
  }
  util.return
}

util.func private @pyir.add_weight(%bytes: i64) -> i64 {
  %c1 = arith.constant 1 : index
  %state = util.global.load @pyir.state : !util.list<?>
  %before = util.list.get %state[%c1] : !util.list<?> -> i64
  %after = arith.addi %before, %bytes : i64
  util.list.set %state[%c1], %after : i64 -> !util.list<?>
  util.return %after : i64
}

// The command buffer for one more command, which starts after all earlier ones have ended.
util.func private @pyir.commands() -> !hal.command_buffer
    attributes {inlining_policy = #util.inline.never} {
  %c0 = arith.constant 0 : index
  %one_command = arith.constant 8192 : i64
  %limit = arith.constant 8388608 : i64
  %weight = util.call @pyir.add_weight(%one_command) : (i64) -> i64
  %is_heavy = arith.cmpi sgt, %weight, %limit : i64
  scf.if %is_heavy {
    util.call @pyir.finish() : () -> ()
  }
  %none = util.null : !hal.command_buffer
  %state = util.global.load @pyir.state : !util.list<?>
  %open = util.list.get %state[%c0] : !util.list<?> -> !hal.command_buffer
  %is_idle = util.cmp.eq %open, %none : !hal.command_buffer
  %commands = scf.if %is_idle -> !hal.command_buffer {
    %any_queue = arith.constant -1 : i64
    %device = util.global.load @pyir.device : !hal.device
    %new = hal.command_buffer.create device(%device : !hal.device) mode(OneShot)
        categories("Transfer|Dispatch") affinity(%any_queue) : !hal.command_buffer
    util.list.set %state[%c0], %new : !hal.command_buffer -> !util.list<?>
    scf.yield %new : !hal.command_buffer
  } else {
    hal.command_buffer.execution_barrier<%open : !hal.command_buffer>
        source("Dispatch|Transfer|CommandRetire") target("CommandIssue|Dispatch|Transfer")
        flags("None")
    scf.yield %open : !hal.command_buffer
  }
  util.return %commands : !hal.command_buffer
}

// A new buffer, which lives for as long as anything refers to it.
util.func private @pyir.allocate(%bytes: index) -> !hal.buffer
    attributes {inlining_policy = #util.inline.never} {
  %c8 = arith.constant 8 : index
  %any_queue = arith.constant -1 : i64
  %weight = arith.index_cast %bytes : index to i64
  %total = util.call @pyir.add_weight(%weight) : (i64) -> i64
  %length = arith.maxsi %bytes, %c8 : index
  %device = util.global.load @pyir.device : !hal.device
  %allocator = hal.device.allocator<%device : !hal.device> : !hal.allocator
  %is_gpu = util.global.load @pyir.is_gpu : i1
  %private = hal.memory_type<"DeviceLocal"> : i32
  %shared = hal.memory_type<"HostVisible|DeviceLocal"> : i32
  %type = arith.select %is_gpu, %private, %shared : i32
  %unmapped = hal.buffer_usage<"Transfer|DispatchStorage"> : i32
  %mapped = hal.buffer_usage<"Transfer|DispatchStorage|Mapping|MappingPersistent"> : i32
  %usage = arith.select %is_gpu, %unmapped, %mapped : i32
  %buffer = hal.allocator.allocate<%allocator : !hal.allocator> affinity(%any_queue) type(%type)
      usage(%usage) : !hal.buffer{%length}
  util.return %buffer : !hal.buffer
}

// A scratch buffer. It is kept from call to call, so a warm call touches no new page.
util.func public @pyir.scratch(%number: index, %bytes: index) -> !hal.buffer
    attributes {inlining_policy = #util.inline.never} {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %slot = arith.addi %number, %c2 : index
  %state = util.global.load @pyir.state : !util.list<?>
  %size = util.list.size %state : !util.list<?>
  scf.for %new = %size to %slot step %c1 {
    util.call @pyir.grow(%new, %c1) : (index, index) -> ()
  }
  %exists = arith.cmpi slt, %slot, %size : index
  %fits = scf.if %exists -> i1 {
    %old = util.list.get %state[%slot] : !util.list<?> -> !hal.buffer
    %length = hal.buffer.length<%old : !hal.buffer> : index
    %is_long = arith.cmpi sge, %length, %bytes : index
    scf.yield %is_long : i1
  } else {
    scf.yield %exists : i1
  }
  scf.if %fits {
  } else {
    util.call @pyir.grow(%slot, %bytes) : (index, index) -> ()
  }
  %buffer = util.list.get %state[%slot] : !util.list<?> -> !hal.buffer
  util.return %buffer : !hal.buffer
}

util.func public @pyir.grow(%slot: index, %bytes: index)
    attributes {inlining_policy = #util.inline.never} {
  %c1 = arith.constant 1 : index
  %state = util.global.load @pyir.state : !util.list<?>
  %buffer = util.call @pyir.allocate(%bytes) : (index) -> !hal.buffer
  %size = util.list.size %state : !util.list<?>
  %end = arith.addi %slot, %c1 : index
  %needed = arith.maxsi %size, %end : index
  util.list.resize %state, %needed : !util.list<?>
  util.list.set %state[%slot], %buffer : !hal.buffer -> !util.list<?>
  util.return
}

// A GPU's driver refuses an empty command.
util.func public @pyir.copy(
    %source: !hal.buffer, %from: index, %target: !hal.buffer, %to: index, %bytes: index)
    attributes {inlining_policy = #util.inline.never} {
  %c0 = arith.constant 0 : index
  %has_bytes = arith.cmpi sgt, %bytes, %c0 : index
  scf.if %has_bytes {
    %commands = util.call @pyir.commands() : () -> !hal.command_buffer
    hal.command_buffer.copy_buffer<%commands : !hal.command_buffer>
        source(%source : !hal.buffer)[%from] target(%target : !hal.buffer)[%to] length(%bytes)
        flags("None")
  }
  util.return
}

// The buffer if it has so many bytes, or else a larger one that starts as it does.
util.func public @pyir.extend(%buffer: !hal.buffer, %kept: index, %bytes: index) -> !hal.buffer
    attributes {inlining_policy = #util.inline.never} {
  %c0 = arith.constant 0 : index
  %length = hal.buffer.length<%buffer : !hal.buffer> : index
  %fits = arith.cmpi sge, %length, %bytes : index
  cf.cond_br %fits, ^same, ^larger
^same:
  util.return %buffer : !hal.buffer
^larger:
  %doubled = arith.addi %length, %length : index
  %capacity = arith.maxsi %doubled, %bytes : index
  %new = util.call @pyir.allocate(%capacity) : (index) -> !hal.buffer
  util.call @pyir.copy(%buffer, %c0, %new, %c0, %kept)
      : (!hal.buffer, index, !hal.buffer, index, index) -> ()
  util.return %new : !hal.buffer
}

// A part of a buffer, to read. It is a copy unless a kernel can bind it where it lies: Vulkan may
// demand an offset that is a multiple of 256, and binds no empty range.
util.func public @pyir.view(%buffer: !hal.buffer, %offset: index, %bytes: index) -> !hal.buffer
    attributes {inlining_policy = #util.inline.never} {
  %c0 = arith.constant 0 : index
  %c15 = arith.constant 15 : index
  %c255 = arith.constant 255 : index
  %is_gpu = util.global.load @pyir.is_gpu : i1
  %mask = arith.select %is_gpu, %c255, %c15 : index
  %excess = arith.andi %offset, %mask : index
  %is_aligned = arith.cmpi eq, %excess, %c0 : index
  %has_bytes = arith.cmpi sgt, %bytes, %c0 : index
  %can_bind = arith.andi %is_aligned, %has_bytes : i1
  cf.cond_br %can_bind, ^part, ^copy
^part:
  %part = hal.buffer.subspan<%buffer : !hal.buffer>[%offset, %bytes] : !hal.buffer
  util.return %part : !hal.buffer
^copy:
  %new = util.call @pyir.allocate(%bytes) : (index) -> !hal.buffer
  util.call @pyir.copy(%buffer, %offset, %new, %c0, %bytes)
      : (!hal.buffer, index, !hal.buffer, index, index) -> ()
  util.return %new : !hal.buffer
}

// A new buffer that holds the first bytes of `file`.
util.func private @pyir.read(%file: !hal.file, %length: index) -> !hal.buffer
    attributes {inlining_policy = #util.inline.never} {
  %c0 = arith.constant 0 : index
  %start = arith.constant 0 : i64
  %any_queue = arith.constant -1 : i64
  %now = util.null : !hal.fence
  util.call @pyir.reset() : () -> ()
  %buffer = util.call @pyir.allocate(%length) : (index) -> !hal.buffer
  %device = util.global.load @pyir.device : !hal.device
  %done = hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence
  hal.device.queue.read<%device : !hal.device> affinity(%any_queue) wait(%now) signal(%done)
      source(%file : !hal.file)[%start] target(%buffer : !hal.buffer)[%c0] length(%length)
      flags("None")
  util.call @pyir.wait(%done) : (!hal.fence) -> ()
  util.return %buffer : !hal.buffer
}

util.func private @pyir.wait(%fence: !hal.fence) {
  %forever = arith.constant -1 : i32
  %status = hal.fence.await until([%fence]) timeout_millis(%forever) flags("None") : i32
  util.status.check_ok %status, "the device failed"
  util.return
}

// The counter from which random ops take their keys.
util.global private mutable @pyir.random_counter = 0 : i64

util.func public @seed(%counter: i64) attributes {iree.abi.stub} {
  util.global.store %counter, @pyir.random_counter : i64
  util.return
}

// IREE moves the load of a global above a loop that stores to it, but not above a call.
util.func private @pyir.next_key() -> i64 attributes {inlining_policy = #util.inline.never} {
  %one = arith.constant 1 : i64
  %key = util.global.load @pyir.random_counter : i64
  %next = arith.addi %key, %one : i64
  util.global.store %next, @pyir.random_counter : i64
  util.return %key : i64
}
