-- Hints, diagnostics and a run's report in Neovim, set up as docs/editors.md has it.

vim.lsp.config("dispatchlens", { cmd = { vim.env.DISPATCHLENS_SERVER, "serve" }, filetypes = { "mlir" } })
vim.lsp.enable("dispatchlens")
vim.lsp.inlay_hint.enable()
vim.cmd.edit("examples/classifier.mlir")
local source = vim.api.nvim_get_current_buf()

local function expect(what, find)
  local found
  assert(vim.wait(120000, function()
    found = find()
    return not not found
  end, 50), "timed out waiting for " .. what)
  print("ok: " .. what .. "\n")
  return found
end

local function expect_hint(label)
  expect("the hint " .. label, function()
    return vim.iter(vim.lsp.inlay_hint.get({ bufnr = source })):find(function(hint)
      return hint.inlay_hint.label == label
    end)
  end)
end

local function replace(old, new)
  local row, column = unpack(vim.fn.searchpos("\\V" .. old, "w"))
  vim.api.nvim_buf_set_text(source, row - 1, column - 1, row - 1, column - 1 + #old, { new })
end

-- The names are those that iree-compile 3.14 gives.
expect_hint("#1 matmul_64x10x256_f32")
replace("256x10x", "256x12x")
replace("64x10x", "64x12x")
expect_hint("#1 matmul_64x12x256_f32")

-- Neovim counts columns in bytes, so the accents move the error.
local misspelt = 'arith.constant {note = "déjà"} 0.0 : f32 %sum = arith.addf %zero, %gone : f32'
replace("arith.constant 0.0 : f32", misspelt)
local error = expect("a diagnostic", function()
  return vim.diagnostic.get(source, { severity = vim.diagnostic.severity.ERROR })[1]
end)
local marked = vim.api.nvim_buf_get_text(source, error.lnum, error.col, error.end_lnum, error.end_col, {})[1]
assert(error.code == "undefined-value" and marked == "%gone", vim.inspect(error))
replace(misspelt, "arith.constant 0.0 : f32")
expect("no diagnostic", function()
  return #vim.diagnostic.get(source) == 0
end)

vim.fn.search("linalg.softmax")
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.title == "Run dispatch #2"
  end,
})
local report = expect("a run's report", function()
  return vim.api.nvim_get_current_buf() ~= source and table.concat(vim.fn.getline(1, "$"), "\n")
end)
-- Each row of a softmax sums to one, so the mean of 12 columns is 1/12.
assert(report:find("64x12xf32.-mean 0%.083333%d, 0 NaN"), report)
