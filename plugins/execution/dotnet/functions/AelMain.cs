global using System;
global using System.Collections.Generic;
global using System.IO;
global using System.Linq;
using System.Reflection;
using System.Text.Json;

/// <summary>Tells a function of the .ael file from a shared helper of the same name.</summary>
sealed class AelFunctionAttribute : Attribute { }

/// <summary>The name in JSON of a parameter.</summary>
sealed class AelNameAttribute : Attribute
{
    public AelNameAttribute(string value) => Value = value;

    public string Value { get; }
}

/// <summary>Calls one function: the request comes on standard input, and the reply goes to standard output.</summary>
static class AelMain
{
    const int MaxDepth = 1024;

    static void Main()
    {
        JsonElement request = JsonDocument.Parse(Console.OpenStandardInput(), new JsonDocumentOptions { MaxDepth = MaxDepth }).RootElement;
        Console.SetOut(Console.Error); // What a function prints is only a log.
        var options = new JsonSerializerOptions { MaxDepth = MaxDepth };
        MethodInfo function = typeof(AelFunctions).GetMethods(BindingFlags.Static | BindingFlags.NonPublic)
            .Single(method => method.IsDefined(typeof(AelFunctionAttribute)) && method.Name == request.GetProperty("function").GetString());
        object?[] args = function.GetParameters()
            .Select(p => request.GetProperty("args").GetProperty(p.GetCustomAttribute<AelNameAttribute>()!.Value).Deserialize(p.ParameterType, options))
            .ToArray();
        byte[] reply;
        try
        {
            reply = JsonSerializer.SerializeToUtf8Bytes(new { result = function.Invoke(null, args) }, options);
        }
        catch (Exception caught)
        {
            Exception thrown = caught is TargetInvocationException { InnerException: { } inner } ? inner : caught;
            IEnumerable<string> frames = (thrown.StackTrace ?? "").Split('\n').Select(line => line.Trim().Replace(":line ", ":"))
                .TakeWhile(line => !line.StartsWith("at System.Reflection.") && !line.StartsWith("at System.RuntimeMethodHandle.")).Take(50);
            reply = JsonSerializer.SerializeToUtf8Bytes(new { error = new { type = thrown.GetType().Name, message = thrown.Message, trace = string.Join('\n', frames) } });
        }
        Console.OpenStandardOutput().Write(reply);
        Environment.Exit(0); // A thread that a function left must not keep the call waiting.
    }
}
