using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Runtime.InteropServices;

/// <summary>Waits for the call. The runtime goes on to the program when this returns.</summary>
static class StartupHook
{
    const int HeaderSize = 8, MostAssemblies = 200;

    [DllImport("libc")] static extern IntPtr read(int descriptor, ref byte into, IntPtr size);
    [DllImport("libc")] static extern int poll(int[] waits, IntPtr count, int milliseconds);
    [DllImport("libc")] static extern int unsetenv(string name);
    [DllImport("libc")] static extern void _exit(int status);

    public static void Initialize()
    {
        bool counted = Environment.GetEnvironmentVariable("AEL_WARM_COUNTED") == "true";
        foreach (string name in new[] { "DOTNET_STARTUP_HOOKS", "AEL_WARM_COUNTED" })
        {
            unsetenv(name);
            Environment.SetEnvironmentVariable(name, null);
        }
        if (!counted) Prepare();
        // The arguments came with the start, so the call is a length of zero.
        var header = new byte[HeaderSize];
        for (int have = 0, size; have < HeaderSize; have += size)
        {
            size = (int)read(0, ref header[have], (IntPtr)(HeaderSize - have));
            if (size <= 0) _exit(0);
        }
    }

    static bool Called() => poll(new[] { 0, 1 }, (IntPtr)1, 0) != 0; // A struct pollfd, for POLLIN.

    /// <summary>
    /// Loads the framework's assemblies that the program leads to, until the call comes.
    /// Its own are left, since programs look for their plugins among those that are loaded.
    /// </summary>
    static void Prepare()
    {
        var loaded = new List<Assembly> { Assembly.GetEntryAssembly() };
        for (int next = 0; next < loaded.Count && loaded.Count < MostAssemblies && !Called(); next++)
        {
            foreach (AssemblyName name in loaded[next].GetReferencedAssemblies())
            {
                if (File.Exists(Path.Combine(AppContext.BaseDirectory, name.Name + ".dll"))) continue;
                try
                {
                    Assembly assembly = Assembly.Load(name);
                    if (!loaded.Contains(assembly)) loaded.Add(assembly);
                }
                catch (Exception)
                {
                    // The program may never need it.
                }
            }
        }
    }
}
