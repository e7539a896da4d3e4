// An executor on xxl-job-executor-go, with the handlers of ../README.md.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"sync/atomic"
	"time"

	xxl "github.com/xxl-job/xxl-job-executor-go"
)

var attempts atomic.Int32

func appendLine(path, line string) {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	if _, err := fmt.Fprintln(file, line); err != nil {
		log.Fatal(err)
	}
}

func note(event string, run *xxl.RunReq) {
	appendLine("record", fmt.Sprintf("%s %d/%d %s", event, run.BroadcastIndex, run.BroadcastTotal, run.ExecutorParams))
}

func logPath(id int64) string {
	return fmt.Sprintf("%d.log", id)
}

// The library leaves it to the program to keep and serve logs.
func serveLog(request *xxl.LogReq) *xxl.LogRes {
	text, err := os.ReadFile(logPath(request.LogID))
	if err != nil {
		return &xxl.LogRes{Code: xxl.FailureCode, Msg: err.Error()}
	}
	lines := strings.SplitAfter(string(text), "\n")
	content := xxl.LogResContent{FromLineNum: request.FromLineNum, ToLineNum: len(lines) - 1}
	if request.FromLineNum <= content.ToLineNum {
		content.LogContent = strings.Join(lines[request.FromLineNum-1:], "")
	}
	return &xxl.LogRes{Code: xxl.SuccessCode, Content: content}
}

func greet(_ context.Context, run *xxl.RunReq) string {
	note("start", run)
	appendLine(logPath(run.LogID), "hello "+run.ExecutorParams)
	return "greeted " + run.ExecutorParams
}

func flaky(_ context.Context, run *xxl.RunReq) string {
	note("start", run)
	if attempts.Add(1) <= 2 {
		panic("not yet") // The library has no other way to report a failure.
	}
	return "at last"
}

func hold(ctx context.Context, run *xxl.RunReq) string {
	note("start", run)
	appendLine(logPath(run.LogID), "holding")
	for {
		if _, err := os.Stat("release"); err == nil {
			appendLine(logPath(run.LogID), "going on")
			return "released"
		}
		select {
		case <-ctx.Done():
			note("stopped", run)
			return ctx.Err().Error()
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func main() {
	executor := xxl.NewExecutor(xxl.ServerAddr(os.Args[1]), xxl.AccessToken(os.Args[2]), xxl.RegistryKey(os.Args[3]),
		xxl.ExecutorIp("127.0.0.1"), xxl.ExecutorPort(os.Args[4]))
	executor.Init()
	executor.RegTask("greet", greet)
	executor.RegTask("flaky", flaky)
	executor.RegTask("hold", hold)
	if os.Getenv("NO_LOG_HANDLER") == "" {
		executor.LogHandler(serveLog)
	}
	if err := executor.Run(); err != nil {
		log.Fatal(err)
	}
}
