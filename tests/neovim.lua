-- Types into main.diderot as a user would, and writes what came of it to seen.json. tests/test_lsp.py runs it.

local seen = {}

-- Neovim takes keys only between scripts, so this one is a coroutine.
local function wait_for(what, condition)
  local script = coroutine.running()
  for _ = 1, 3000 do
    vim.defer_fn(function() coroutine.resume(script) end, 20)
    coroutine.yield()
    local found = condition()
    if found then return found end
  end
  error('there is still no ' .. what)
end

local function press(keys, what, condition)
  vim.api.nvim_input(keys)
  return wait_for(what, condition)
end

local function in_mode(mode)
  return function() return vim.fn.mode() == mode end
end

local function menu()
  return vim.fn.pumvisible() == 1
end

local function floating_text()
  for _, window in ipairs(vim.api.nvim_list_wins()) do
    if vim.api.nvim_win_get_config(window).relative ~= '' then
      return table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false), '\n')
    end
  end
end

local function session()
  local fault = wait_for('error', function() return vim.diagnostic.get(0)[1] end)
  seen.error = { vim.fn.getline(fault.lnum + 1):sub(fault.col + 1, fault.end_col), fault.code or fault.user_data.lsp.code }
  seen.colours = vim.bo.syntax

  vim.o.completeopt = 'menuone,noinsert'
  vim.api.nvim_win_set_cursor(0, { fault.lnum + 1, fault.col })
  if vim.fn.has('nvim-0.11') == 1 then
    press('i\\', 'menu of symbols', menu)
    press('nab', 'shorter menu', function() return menu() and #vim.fn.complete_info().items == 1 end)
  else
    press('i\\nab<C-x><C-u>', 'menu of symbols', menu)
  end
  press('<C-y>', 'choice', function() return not menu() end)
  press('<Esc>', 'normal mode', in_mode('n'))
  seen.line = vim.fn.getline('.')
  wait_for('clean file', function() return #vim.diagnostic.get(0) == 0 end)

  seen.hover = press('0fFK', 'hover', floating_text)

  press('/ball<CR>$i*radi<C-x><C-o>', 'menu of names', menu)
  press('<C-y><Esc>', 'normal mode', in_mode('n'))
  seen.word = vim.fn.getline('.')

  vim.o.hidden = true
  press('0fb<C-]>', 'jump', function() return vim.fn.expand('%:t') ~= 'main.diderot' end)
  seen.definition = { vim.fn.expand('%:t'), vim.fn.getline('.'):sub(vim.fn.col('.')) }
end

coroutine.wrap(function()
  local ended, why = pcall(session)
  vim.fn.writefile({ vim.json.encode(seen) }, 'seen.json')
  io.stderr:write(why or '')
  vim.cmd(ended and 'qall!' or 'cquit!')
end)()
