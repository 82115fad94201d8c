package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	pb "github.com/ael-lang/ael/schemas/sdk/modelpb"
)

func TestAStreamGivesTheSameReplyHoweverItIsSplit(t *testing.T) {
	const text = `{"note": "héllo \"there\"\n", "n": 12}`
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		end := []string{"\n\n", "\r\n\r\n"}[random.IntN(2)]
		stream := `data:{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"f"}}]}}]}` + end
		for rest := []rune(text); len(rest) > 0; {
			cut := 1 + random.IntN(len(rest))
			stream += fmt.Sprintf(`data: {"choices":[{"delta":{"content":%q,"tool_calls":[{"index":0,"function":{"arguments":%[1]q}}]}}]}`, string(rest[:cut])) + end
			rest = rest[cut:]
		}
		if readStream(strings.NewReader(stream[:random.IntN(len(stream))]), &pb.Reply{}) == nil {
			t.Fatal("a stream that broke off was taken for a reply")
		}
		stream += `data: {"choices":[{"delta":{"tool_calls":[{"id":"b","function":{"name":"g"}}]},"finish_reason":"tool_calls"}]}` + end
		stream += `data: {"choices":null,"usage":{"prompt_tokens":3,"completion_tokens":4}}` + end
		reply := &pb.Reply{}
		err := readStream(iotest.OneByteReader(strings.NewReader(stream)), reply)
		if uses := reply.GetUses(); err != nil || reply.GetText() != text || len(uses) != 2 || uses[0].GetArguments() != text || reply.GetUsage().GetOutput() != 4 {
			t.Fatalf("got %v and %v from:\n%s", reply, err, stream)
		}
	}
}
