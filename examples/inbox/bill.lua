-- "Pay the water bill." Its mail is only HTML, and the account and the sum are in a PDF.
local mail = llm.pick("Which mail has the water bill?", nil, inbox{})
local bill = llm.ask("Give the details for paying this bill.", attachment{ id = mail.id, name = mail.attachments[1] },
  { iban = "string", amount = "number", reference = "string" })
pay{ iban = bill.iban, amount = bill.amount, reference = bill.reference }
archive{ id = mail.id }
return ("Paid %.2f for %s"):format(bill.amount, bill.reference)
