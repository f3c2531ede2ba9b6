package calltree

import (
	"strings"
	"testing"
)

func TestWellKnownKinds(t *testing.T) {
	for want, names := range map[string]string{
		ShaderCompilation: `Shader.CreateGPUProgram|vkCreateGraphicsPipelines|glCompileShader|glLinkProgram|D3D12::CreatePipelineState|PSO compile|
			FShaderCompilingManager::ProcessAsyncResults|compile_shaders|PrecompilePSOs|shader_compile|CompilePipeline|D3DCompile`,
		GarbageCollection: `GC.Collect|CollectGarbage|lua_gc|GarbageCollector.CollectIncremental|MajorGC|IncrementalPurgeGarbage|PerformReachabilityAnalysis|cpu/gc`,
		BlockingLoad: `LoadPackage|StaticLoadObjectInternal|FlushAsyncLoading|Resources.Load|ResourceLoader::load|ReadFile|fread|Loading.ReadObject|
			void __cdecl Hazel::Texture::Load(const std::string &)`,
		"": `Nav::RebuildTile|Download|UploadBuffer|Payload|Reload|LoadWeapon|LoadBalancer::Tick|ApplyLoadout|ProcessAsyncLoading|GC.Alloc|AudioPipeline::Create|
			SetShaderParameters|BindPipeline|Draw(Shader *, Compiler *)|Run<LoadTask>|CompileScript|ReadInput|LogCategory|CreateShaderResourceView|GarbageTruck::Tick`,
	} {
		for name := range strings.SplitSeq(names, "|") {
			if got := categoryOf(strings.TrimSpace(name)); got != want {
				t.Errorf("%s is %q, want %q", strings.TrimSpace(name), got, want)
			}
		}
		if (Cure(want) == "") != (want == "") {
			t.Errorf("the cure of %q is %q", want, Cure(want))
		}
	}
}

func TestWaits(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "WaitForTasks|Gfx.WaitForPresentOnGfxThread|Semaphore.WaitForSignal|std::thread::join|Idle|wait/render|vkWaitForFences|Sleep|JoinAllJobs",
		false: "Tick|PlayIdleAnimation|Enemy::Sleep|Player::Join|PutBodiesToSleep|Waiter::Serve|Update(WaitGroup *)|ResourceBarrier",
	} {
		for name := range strings.SplitSeq(names, "|") {
			if IsWait(name) != want {
				t.Errorf("IsWait(%q) is %v", name, !want)
			}
		}
	}
}
