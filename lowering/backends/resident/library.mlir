// How the resident form starts its two dispatches.

util.global private @pyir.device : !hal.device

util.func private @pyir.reusable_commands() -> !hal.command_buffer {
  %any_queue = arith.constant -1 : i64
  %device = util.global.load @pyir.device : !hal.device
  %commands = hal.command_buffer.create device(%device : !hal.device) mode("None")
      categories("Dispatch") affinity(%any_queue) : !hal.command_buffer
  util.return %commands : !hal.command_buffer
}

// Starts commands, and does not wait. A device without threads has run them when this returns.
util.func private @pyir.submit(%commands: !hal.command_buffer) {
  %any_queue = arith.constant -1 : i64
  %now = util.null : !hal.fence
  %device = util.global.load @pyir.device : !hal.device
  hal.device.queue.execute<%device : !hal.device> affinity(%any_queue) wait(%now) signal(%now)
      commands(%commands) flags("None")
  util.return
}
