import "time"

#File: {bytes: int, blob: bytes}                 // want bytes here means the field of that name on line 3.*"bytes"
#Self: {number: number & >0}                     // want number here means the field
#Deep: {string: int, inner: tags?: [...string]}  // want string here means the field
#Quoted: {"bytes": int, blob: bytes, at: time.Time}
#Unused: {bytes: int, name: string}
#Meant: {number: int, larger: >number}
