// Two dense layers and a softmax. Each op's hint names the dispatch that IREE puts it in.
// Things to try:
//   - hover over an op for its dispatch's cost, and for why it did or did not fuse;
//   - change a size in the aliases, and watch the names follow;
//   - click the optimisation level in the status bar, and choose O3.

!images = tensor<64x784xf32>
!w1 = tensor<784x256xf32>
!b1 = tensor<256xf32>
!hidden = tensor<64x256xf32>
!w2 = tensor<256x10xf32>
!scores = tensor<64x10xf32>

func.func @classify(%images: !images, %w1: !w1, %b1: !b1, %w2: !w2) -> !scores {
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : !hidden

  // The bias and the ReLU join the matmul that feeds them.
  %empty1 = tensor.empty() : !hidden
  %start1 = linalg.fill ins(%zero : f32) outs(%empty1 : !hidden) -> !hidden
  %dense1 = linalg.matmul ins(%images, %w1 : !images, !w1)
                          outs(%start1 : !hidden) -> !hidden
  %bias = linalg.broadcast ins(%b1 : !b1) outs(%empty1 : !hidden) dimensions = [0]
  %biased = arith.addf %dense1, %bias : !hidden
  %relu = arith.maximumf %biased, %zeros : !hidden

  // A second matmul starts a dispatch of its own, and so does the softmax.
  %empty2 = tensor.empty() : !scores
  %start2 = linalg.fill ins(%zero : f32) outs(%empty2 : !scores) -> !scores
  %logits = linalg.matmul ins(%relu, %w2 : !hidden, !w2)
                          outs(%start2 : !scores) -> !scores
  %scores = linalg.softmax dimension(1) ins(%logits : !scores)
                           outs(%empty2 : !scores) -> !scores
  return %scores : !scores
}
