// Spends its time in the precompiled code of .NET's framework. Each argument is a piece of work:
//
//   collections  a dictionary, a regular expression, sorting, random bytes, and two overloads of String.Replace
//   handler      spins in a call from the `finally` block of Enumerable.Count, as an exception passes
//   entries      prints the address and name of each precompiled method that the runtime has told of
using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics.Tracing;
using System.Linq;
using System.Text.RegularExpressions;
using System.Threading;

class Entries : EventListener
{
    const EventKeywords CompilationDiagnostic = (EventKeywords)0x2000000000;
    static readonly ConcurrentQueue<string> lines = new();
    static readonly ManualResetEventSlim hasSeenLast = new();

    protected override void OnEventSourceCreated(EventSource source)
    {
        if (source.Name == "Microsoft-Windows-DotNETRuntime")
            EnableEvents(source, EventLevel.Verbose, CompilationDiagnostic);
    }

    protected override void OnEventWritten(EventWrittenEventArgs told)
    {
        if (told.EventName != "R2RGetEntryPoint")
            return;
        object Field(string name) => told.Payload[told.PayloadNames.IndexOf(name)];

        lines.Enqueue($"{Field("EntryPoint"):x} {Field("MethodNamespace")}.{Field("MethodName")}");
        if (Field("MethodName") is "GetWeeksInYear")
            hasSeenLast.Set();
    }

    public void Print()
    {
        // Events come late but in order, so the first call of this method marks their end.
        // Reflection keeps the call from being inlined.
        typeof(System.Globalization.ISOWeek).GetMethod("GetWeeksInYear").Invoke(null, [2000]);
        hasSeenLast.Wait();
        Console.WriteLine(string.Join('\n', lines));
    }
}

class Failing : IEnumerable<int>, IEnumerator<int>
{
    public IEnumerator<int> GetEnumerator() => this;
    IEnumerator IEnumerable.GetEnumerator() => this;
    public int Current => 0;
    object IEnumerator.Current => 0;
    public bool MoveNext() => throw new InvalidOperationException();
    public void Reset() { }
    static volatile int turns;

    public void Dispose()
    {
        while (turns < 100000000)
            turns++;
    }
}

static class Program
{
    static void Collections()
    {
        var counts = new Dictionary<string, int>();
        var pattern = new Regex("a[0-9]+b");
        var text = new string('a', 2000);
        var bytes = new byte[1000000];

        for (int i = 0; i < 300000; i++)
        {
            var key = $"a{i % 5000}b";

            counts[key] = counts.GetValueOrDefault(key) + (pattern.IsMatch(key) ? 1 : 0);
            if (i % 20000 == 0)
                counts.OrderBy(pair => pair.Key).ToList();
            if (i % 2000 == 0)
                new Random().NextBytes(bytes);
            if (i % 4 == 0)
                text.Replace('a', 'b');
            if (i % 100 == 0)
                text.Replace("aa", "b");
        }
    }

    static void Handler()
    {
        try
        {
            new Failing().Count();
        }
        catch (InvalidOperationException)
        {
        }
    }

    static void Main(string[] work)
    {
        using var entries = work.Contains("entries") ? new Entries() : null;

        if (work.Contains("collections"))
            Collections();
        if (work.Contains("handler"))
            Handler();
        entries?.Print();
    }
}
