#Claim: id: string
calls: a: {pack: "test/process", program: "cat", input: #Cliam} // want reference "#Cliam" not found.*did you mean "#Claim"
