// Prints its arguments or, with none, what it can tell of its surroundings.
foreach (var argument in args) Console.WriteLine(argument);
if (args.Length == 0)
{
    Console.WriteLine(1234.5.ToString("N1", new System.Globalization.CultureInfo("de-DE")));
    Console.WriteLine(Convert.ToHexString(System.Security.Cryptography.SHA256.HashData([]))[..8]);
    Console.WriteLine(GC.GetGCMemoryInfo().TotalAvailableMemoryBytes >> 20);
}
