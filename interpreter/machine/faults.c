/* Errors that name the variable or field at fault. */
#include "interpreter/machine/vm.h"

static const bt_ast_expression *operand_of(const bt_ast_expression *whole, unsigned operand) {
  switch (whole->kind) {
  case BT_AST_INDEX: return whole->index.object;
  case BT_AST_CALL:
  case BT_AST_METHOD: return whole->call.callee;
  case BT_AST_UNARY: return whole->unary.operand;
  case BT_AST_BINARY:
    if (whole->binary.operation != BT_AST_CONCAT)
      return operand || bt_ast_is_numeral(whole->binary.left) ? whole->binary.right : whole->binary.left;
    for (; whole->kind == BT_AST_BINARY && whole->binary.operation == BT_AST_CONCAT;
         whole = whole->binary.right)
      if (operand-- == 0) return whole->binary.left;
    return whole;
  default: return NULL;
  }
}

static void describe(bt_buffer *out, const bt_instruction *at, const bt_ast_expression *whole,
                     unsigned operand) {
  const bt_ast_expression *part = operand_of(whole, operand);
  if (whole->kind == BT_AST_METHOD && at->operation != BT_OP_METHOD)
    bt_buffer_format(out, " (method '%s')", whole->call.method);
  else if (part && part->kind == BT_AST_VARIABLE)
    bt_buffer_format(out, " (%s '%s')", part->variable->owner ? "local" : "global", part->variable->name);
  else if (part && part->kind == BT_AST_GLOBAL)
    bt_buffer_format(out, " (global '%s')", part->name);
  else if (part && part->kind == BT_AST_INDEX && part->index.key->kind == BT_AST_STRING)
    bt_buffer_format(out, " (field '%.*s')", BT_STRING_SHORT, part->index.key->string.bytes);
}

bt_status bt_type_fault(bt_vm *vm, const bt_instruction *at, const char *action, bt_value value,
                        unsigned operand) {
  BT_AUTO_BUFFER bt_buffer which = {0};
  const bt_ast_expression *whole = vm->program.places[at - vm->program.code].expression;
  if (whole) describe(&which, at, whole, operand);
  return bt_fail(BT_RUNTIME, "attempt to %s a %s value%s", action, bt_value_type_name(value),
                 bt_buffer_string(&which));
}
