-- Tells Switchboard which pane each wezterm window has in front. See docs/navigation.md.
local wezterm = require 'wezterm'

local M = {}

local SESSION_VARIABLE = 'SWITCHBOARD_SESSION'
local MAX_PAYLOAD_BYTES = 512

local function gui_pid()
  return wezterm.procinfo.pid()
end

-- For a `format-window-title` handler. The markers must end the title.
function M.format_window_title(title, tab)
  return string.format('%s [sbp:%d] [sbw:%d:%d]', title, tab.active_pane.pane_id, gui_pid(), tab.window_id)
end

-- What wezterm shows when no handler is set.
local function default_title(tab, tabs)
  local zoom = tab.active_pane.is_zoomed and '[Z] ' or ''
  local position = #tabs > 1 and string.format('[%d/%d] ', tab.tab_index + 1, #tabs) or ''
  return zoom .. position .. tab.active_pane.title
end

-- A session on another host announces itself in a user variable. Any program can set one, so it is only ever passed on
-- as one argument, with no shell.
local function report_remote_panes(ctl)
  local last_state = {}

  local function ids(window, pane)
    return tostring(gui_pid()), tostring(window:window_id()), tostring(pane:pane_id())
  end

  wezterm.on('user-var-changed', function(window, pane, name, payload)
    if name ~= SESSION_VARIABLE or payload:sub(1, 1) ~= '{' or #payload > MAX_PAYLOAD_BYTES then
      return
    end
    wezterm.background_child_process { ctl, 'pane-bind', payload, ids(window, pane) }
    last_state[window:window_id()] = 'unreported'
  end)

  wezterm.on('update-status', function(window, pane)
    local last = last_state[window:window_id()]
    local is_bound = (pane:get_user_vars()[SESSION_VARIABLE] or '') ~= ''
    local is_focused = is_bound and window:is_focused()
    local state = is_focused and pane:pane_id() or 'away'
    -- A window that has never shown a remote session starts no process.
    if state == last or (last == nil and not is_bound) then
      return
    end
    last_state[window:window_id()] = state
    local gui, window_id, pane_id = ids(window, pane)
    wezterm.background_child_process { ctl, 'pane-state', gui, window_id, pane_id, tostring(is_focused) }
  end)
end

-- wezterm calls only the first title handler, so one is added only if `window_title` asks for it.
function M.setup(options)
  options = options or {}
  report_remote_panes(options.ctl_path or 'switchboard-ctl')
  if options.window_title then
    wezterm.on('format-window-title', function(tab, _, tabs)
      return M.format_window_title(default_title(tab, tabs), tab)
    end)
  end
end

return M
