package schemas

#Model: {
	// name the pack that speaks to it, such as pack: "model/openai"
	pack!: #Text
	// write where its API starts, such as url: "http://127.0.0.1:8080/v1"
	url!: #Text
	// write the name that the provider has for it
	model!: #Text
	// a key is never written here: declare a secret, and write key: {secret: "name"}
	key?: {secret!: #Text}
	// write the most tokens that one reply may have, as in replyTokens: 4096
	replyTokens?: int & >0 & <=1000000000
	// its pack reaches only the url; for a host that cannot enforce that, write network: "any"
	network?: "any"
}
